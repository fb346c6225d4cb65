package databricks

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/databricks/databricks-sdk-go/apierr"
	driver "github.com/databricks/databricks-sql-go/errors"
)

// Values of SQLSTATE.
const (
	writeConflict = "2D521"
	noPrivilege   = "42501"
)

const credentialsCure = "set DATABRICKS_HOST with DATABRICKS_TOKEN, or with DATABRICKS_CLIENT_ID and " +
	"DATABRICKS_CLIENT_SECRET, or name a profile in DATABRICKS_CONFIG_PROFILE"

// sqlState is empty unless the warehouse itself reported that the statement failed.
func sqlState(err error) string {
	if failed, ok := errors.AsType[driver.DBExecutionError](err); ok {
		return failed.SqlState()
	}
	return ""
}

// hasClass reports whether the warehouse gave an error this class, such as SCHEMA_NOT_FOUND.
func hasClass(err error, class string) bool {
	short, ok := errors.AsType[*shortError](err)
	return ok && strings.Contains(short.message, "["+class)
}

// shortError is a driver's error without its wrappers, query plan and stack trace.
type shortError struct {
	message string
	cause   error
}

func (e *shortError) Error() string { return e.message }
func (e *shortError) Unwrap() error { return e.cause }

var (
	wrappers = regexp.MustCompile(`databricks: \w+ error: |failed to execute query: |` +
		`unexpected operation state ERROR_STATE: |Error running query: |\b(\w+\.)+[\w$]+(Exception|Error): `)
	// The Thrift server repeats the class ahead of the message.
	repeatedClass = regexp.MustCompile(`^\[[A-Z_.0-9]+\]\s+(\[[A-Z_.0-9]+\] )`)
	details       = regexp.MustCompile(`(?s)(;?\n\s*(at |== SQL|JVM stacktrace|Caused by|'?[A-Z]\w+ [\[(]|\+- )|\n\n).*`)
)

func shorten(err error) error {
	if err == nil {
		return nil
	}
	message := repeatedClass.ReplaceAllString(wrappers.ReplaceAllString(err.Error(), ""), "$1")
	message = strings.Join(strings.Fields(details.ReplaceAllString(message, "")), " ")
	return &shortError{message: fmt.Sprintf("%.1000s", message), cause: err}
}

// explainStatement adds the cure to a statement's error, given the last HTTP status.
func (e *Engine) explainStatement(err error, status int) error {
	short, warehouse := shorten(err), e.options.WarehouseID
	switch {
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w; the credentials are wrong or have expired: %s", short, credentialsCure)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w; check that the token has not expired, and that its owner has CAN USE on warehouse %s", short, warehouse)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w; check that %s has a warehouse %s", short, e.client.Config.Host, warehouse)
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return fmt.Errorf("%w; warehouse %s did not start or stayed busy: see its Monitoring page", short, warehouse)
	case status == 0:
		return fmt.Errorf("%w; check that %s is the workspace and can be reached from here", short, e.client.Config.Host)
	case sqlState(err) == noPrivilege:
		return fmt.Errorf("%w; ask the owner of catalog %s to grant it", short, e.options.Catalog)
	}
	return short
}

// explainCall says what a REST call was for and, if it was refused, what it needs.
func explainCall(err error, doing, needs string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, apierr.ErrUnauthenticated):
		return fmt.Errorf("%s: %w; the credentials are wrong or have expired: %s", doing, err, credentialsCure)
	case errors.Is(err, apierr.ErrPermissionDenied):
		return fmt.Errorf("%s: %w; this needs %s", doing, err, needs)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
