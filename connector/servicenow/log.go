package servicenow

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"nowlake/connector/record"
	"nowlake/connector/support/logs"
)

// logRequest leaves out the error's text, in which the instance may quote a row.
func logRequest(ctx context.Context, call request, answer reply, rows, retry int, err error) {
	logger := logs.From(ctx)
	if !logger.Enabled(ctx, slog.LevelDebug) {
		return
	}
	logger.Debug("request", "method", call.method, "path", "/api/now/v2/table/"+call.path[0],
		"query", withoutRowValues(call.query.Get("sysparm_query")), "limit", call.query.Get("sysparm_limit"),
		"status", answer.status, "ok", err == nil, "rows", rows, "bytes", len(answer.body), "seconds", logs.Seconds(answer.took), "retry", retry)
}

var (
	listCondition = regexp.MustCompile(`^((?:OR|NQ)?[a-z0-9_.$]+(?:NOT )?IN)(.*)$`)
	keyCondition  = regexp.MustCompile(`^((?:OR|NQ)?(?:` + record.KeyColumn + `[<>=!]+|[a-z0-9_.$]+STARTSWITH).{0,4}).*$`)
)

// withoutRowValues shows a list by its length, and a key by its first letters, which are enough to tell ranges apart.
func withoutRowValues(query string) string {
	conditions := strings.Split(query, "^")
	for i, condition := range conditions {
		if match := listCondition.FindStringSubmatch(condition); match != nil {
			conditions[i] = fmt.Sprintf("%s(%d values)", match[1], strings.Count(match[2], ",")+1)
		} else {
			conditions[i] = keyCondition.ReplaceAllString(condition, "$1...")
		}
	}
	return strings.Join(conditions, "^")
}
