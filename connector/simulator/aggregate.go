package simulator

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// aggregate is the Aggregate API. Like X-Total-Count, it sees hidden rows.
func (x *exchange) aggregate(t *table, rows []*row) *reply {
	if x.req.Params.Has("sysparm_having") || x.req.Params.Has("sysparm_order_by") {
		return failure(http.StatusNotImplemented, "The simulator has no sysparm_having or sysparm_order_by", nil)
	}
	for _, param := range []string{"group_by", "min_fields", "max_fields", "sum_fields", "avg_fields"} {
		for _, name := range commaList(x.req.Params.Get("sysparm_" + param)) {
			if x.parsePath(t, name) == nil {
				return failure(http.StatusBadRequest, "Invalid field "+name, nil)
			}
		}
	}
	groupBy := commaList(x.req.Params.Get("sysparm_group_by"))
	if len(groupBy) == 0 {
		return jsonReply(http.StatusOK, object{"result": object{"stats": x.stats(t, rows)}})
	}

	fieldsOf := func(r *row) (fields []object) {
		for _, name := range groupBy {
			fields = append(fields, object{"field": name, "value": x.value(r, x.parsePath(t, name))})
		}
		return fields
	}
	groups := map[string][]*row{}
	for _, r := range rows {
		key := x.collate(fmt.Sprintf("%q", fieldsOf(r)))
		groups[key] = append(groups[key], r)
	}
	results := []object{}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		results = append(results, object{"stats": x.stats(t, groups[key]), "groupby_fields": fieldsOf(groups[key][0])})
	}
	return jsonReply(http.StatusOK, object{"result": results})
}

func (x *exchange) stats(t *table, rows []*row) object {
	stats := object{}
	if x.req.flag("sysparm_count") {
		stats["count"] = strconv.Itoa(len(rows))
	}
	for _, function := range []string{"min", "max", "sum", "avg"} {
		byField := object{}
		for _, name := range commaList(x.req.Params.Get("sysparm_" + function + "_fields")) {
			byField[name] = x.fold(function, x.parsePath(t, name), rows)
			stats[function] = byField
		}
	}
	return stats
}

// fold applies an aggregate function to the values that are not empty.
func (s *Instance) fold(function string, p path, rows []*row) string {
	var (
		best       string
		bestKey    operand
		sum, count float64
	)
	for _, r := range rows {
		value := s.value(r, p)
		if value == "" {
			continue
		}
		key := s.operand(p.last(), value)
		if count == 0 || (key.compare(bestKey) < 0) == (function == "min") {
			best, bestKey = value, key
		}
		sum, count = sum+key.number, count+1
	}
	switch {
	case count > 0 && function == "sum":
		return strconv.FormatFloat(sum, 'f', -1, 64)
	case count > 0 && function == "avg":
		return strconv.FormatFloat(sum/count, 'f', 4, 64)
	}
	return best
}
