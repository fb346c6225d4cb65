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
		`error connecting: host=\S+ port=\d+, httpPath=\S+ |unexpected operation state ERROR_STATE: |Error running query: |\b(\w+\.)+[\w$]+(Exception|Error): `)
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

// explain makes a driver's error short, and adds its cure.
func (e *Engine) explain(err error) error {
	if failed, ok := errors.AsType[*requestError](err); ok {
		return fmt.Errorf("warehouse %s: %w; %s", e.options.WarehouseID, failed, e.cure(failed.status))
	}
	if sqlState(err) == noPrivilege {
		return fmt.Errorf("%w; ask the owner of catalog %s to grant it", shorten(err), e.options.Catalog)
	}
	return shorten(err)
}

func (e *Engine) cure(status int) string {
	switch status {
	case 0:
		return "check the credentials, and that " + e.client.Config.Host + " is the workspace and can be reached from here"
	case http.StatusBadRequest, http.StatusNotFound:
		return "check that " + e.client.Config.Host + " has this warehouse and the catalog " + e.options.Catalog
	case http.StatusUnauthorized:
		return "the credentials are wrong or have expired: " + credentialsCure
	case http.StatusForbidden:
		return "check that the token has not expired, and that its owner has CAN USE on the warehouse"
	}
	return "see the warehouse's Monitoring page, and run again"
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
