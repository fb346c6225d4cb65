package simulator

import (
	"slices"
	"strings"
)

// A renderer writes records as one request wants them.
type renderer struct {
	*Instance
	account access
	fields  []field
	mode    string // sysparm_display_value: "false", "true" or "all"
	links   string // the start of every reference link, or "" for none
	whole   bool   // a record is served just as it is stored
	values  int    // written so far
}

type field struct {
	jsonKey string
	path    path
}

func (s *Instance) newRenderer(t *table, req *Request, account access) *renderer {
	w := &renderer{Instance: s, account: account, mode: strings.ToLower(req.Params.Get("sysparm_display_value"))}
	if w.mode != "true" && w.mode != "all" {
		w.mode = "false"
	}
	if !req.flag("sysparm_exclude_reference_link") {
		w.links = req.origin + "/api/now/table/"
	}
	named := map[string]bool{}
	for _, name := range req.Fields {
		if p := s.parsePath(t, name); p != nil && !named[name] {
			named[name] = true
			w.fields = append(w.fields, field{jsonKey(name), p})
		}
	}
	w.whole = len(req.Fields) == 0 || len(w.fields) == len(t.columns) &&
		!slices.ContainsFunc(w.fields, func(f field) bool { return len(f.path) > 1 })
	if w.whole {
		w.fields = nil
		for _, c := range t.columns {
			w.fields = append(w.fields, field{c.jsonKey, path{c}})
		}
	}
	w.whole = w.whole && w.mode == "false" && !account.touches(hideColumn, t) &&
		(w.links == "" || !slices.ContainsFunc(t.columns, (*column).isReference))
	return w
}

func (w *renderer) appendRecord(b []byte, r *row) []byte {
	b = append(b, '{')
	if w.whole {
		w.values += len(w.fields)
		return append(append(b, r.json[:r.ends[len(w.fields)-1]]...), '}')
	}
	start := len(b)
	for _, f := range w.fields {
		holder, allowed := w.walk(r, f.path, w.account)
		if !allowed {
			continue
		}
		if len(b) > start {
			b = append(b, ',')
		}
		quoted := `""`
		var class *table
		if holder != nil {
			quoted, class = holder.quoted(f.path.last()), holder.class
		}
		b = w.appendValue(append(b, f.jsonKey...), class, f.path.last(), quoted)
		w.values++
	}
	return append(b, '}')
}

func (w *renderer) appendValue(b []byte, class *table, c *column, quoted string) []byte {
	linked := w.links != "" && c.isReference() && quoted != `""`
	switch {
	case w.mode == "false" && !linked:
		return append(b, quoted...)
	case w.mode == "true" && !linked:
		return appendQuoted(b, w.display(class, c, unquote(quoted)))
	}
	b = append(b, '{')
	if w.mode != "false" {
		b = append(appendQuoted(append(b, `"display_value":`...), w.display(class, c, unquote(quoted))), ',')
	}
	if linked {
		b = append(appendQuoted(append(b, `"link":`...), w.links+c.Reference+"/"+unquote(quoted)), ',')
	}
	if w.mode != "true" {
		b = append(append(append(b, `"value":`...), quoted...), ',')
	}
	b[len(b)-1] = '}'
	return b
}

// display is a raw value as a person sees it in a record of that class.
func (s *Instance) display(class *table, c *column, value string) string {
	if choice, ok := class.choice(c, value); ok {
		return choice.Label
	}
	switch {
	case value == "":
		return ""
	case c.isReference():
		return s.label(c, value)
	case c.isDateTime() && s.RawZone != s.UserZone:
		return rezone(value, s.RawZone, s.UserZone)
	case c.Type == "glide_list" && c.Reference != "":
		labels := strings.Split(value, ",")
		for i, id := range labels {
			labels[i] = s.label(c, id)
		}
		return strings.Join(labels, ", ")
	case c.Type == "sys_class_name" && s.tables[value] != nil:
		return s.tables[value].Label
	}
	return value
}

func (s *Instance) label(reference *column, id string) string {
	r := s.target(reference, id)
	if r == nil {
		return ""
	}
	if c := r.class.displayColumn(); c != nil {
		return r.get(c)
	}
	return r.id
}
