// Package config reads the settings: the defaults, then the file, the
// environment and the flags. It checks them once and reports all faults at once.
//
// The doc tags are the text of docs/settings.md.
package config

import "time"

// Config is the checked settings.
type Config struct {
	Source       string `koanf:"source" doc:"Names the schemas, secrets, watermarks and topics, so that two instances can share a catalog."`
	DB           string `koanf:"db" doc:"The DuckDB file. Used unless a catalog is set. The default is beside the settings."`
	Catalog      string `koanf:"catalog" doc:"The Unity Catalog catalog to write to."`
	WarehouseID  string `koanf:"warehouse_id" doc:"The SQL warehouse that runs the statements."`
	SecretScope  string `koanf:"secret_scope" doc:"The Databricks secret scope that holds what the environment does not."`
	CMDB         bool   `koanf:"cmdb" doc:"Copy the default tables and build the model in the silver schema."`
	Mapping      string `koanf:"mapping" doc:"A file laid over the default mapping. Default: mapping.yml or mapping.yaml beside the settings, if it is there."`
	Repositories string `koanf:"repositories" doc:"A file that lists your repositories: CSV, or the JSON of gh repo list or of GitLab's API."`

	ServiceNow ServiceNow `koanf:"servicenow"`
	Watch      Watch      `koanf:"watch"`
	Kafka      Kafka      `koanf:"kafka"`
	Push       Push       `koanf:"push"`
	Callback   Callback   `koanf:"callback"`

	// TableDefaults is already laid under each of Tables.
	TableDefaults Table   `koanf:"table_defaults" doc:"Any setting of a table, for every table that does not set it."`
	Tables        []Table `koanf:"tables"`

	// File is the settings file that was read, if there was one.
	File string `koanf:"-"`
}

// ServiceNow is how to reach the instance.
type ServiceNow struct {
	URL                string        `koanf:"url" doc:"The instance: a URL, a host or a name such as dev12345. SERVICENOW_URL wins over it."`
	Auth               string        `koanf:"auth" doc:"basic, client_credentials, password, refresh_token or api_key."`
	OAuthScope         string        `koanf:"oauth_scope" doc:"The scope to ask an OAuth token for."`
	MaxConnections     int           `koanf:"max_connections" doc:"Requests in flight at once, 1 to 64. A node of an instance usually has 4 threads for all integrations."`
	MaxRequestsPerHour int           `koanf:"max_requests_per_hour" doc:"Spaces all requests evenly, retries included, to stay under this number. 0 is no cap."`
	Timeout            time.Duration `koanf:"timeout" doc:"How long one request may take. The instance's own quota is 60 seconds."`
	RetryWait          time.Duration `koanf:"retry_wait" doc:"The wait before a failed request is sent again. It doubles, over 8 attempts."`
	Timezone           string        `koanf:"timezone" doc:"The zone of raw times. ServiceNow serves UTC; change it only for a source that does not."`
	CAFile             string        `koanf:"ca_file" doc:"A PEM file of certificate authorities to trust besides the system's."`
	ClientCertFile     string        `koanf:"client_cert_file" doc:"A PEM certificate for mutual TLS."`
	ClientKeyFile      string        `koanf:"client_key_file" doc:"Its PEM key, unless the certificate's file holds it."`
	AllowHTTP          bool          `koanf:"allow_http" doc:"Allow plain HTTP to a host that is not loopback."`
	SkipTLSVerify      bool          `koanf:"skip_tls_verify" doc:"Do not check the instance's certificate."`

	// Zone is Timezone, loaded.
	Zone *time.Location `koanf:"-"`
}

// The values of Table.Mode.
const (
	ModeSync        = "sync"
	ModeSnapshot    = "snapshot"
	ModeIncremental = "incremental"
)

// Table is one table to copy.
type Table struct {
	Name             string        `koanf:"name" doc:"The table in ServiceNow, or a pattern such as cmdb_ci_*."`
	As               string        `koanf:"as" doc:"Its name in the lake. Default: name."`
	Query            string        `koanf:"query" doc:"An encoded query, as copied from a list. A row that stops matching leaves the copy."`
	IncrementalQuery string        `koanf:"incremental_query" doc:"After the first load, take a new or changed row only if it matches this too. Other rows keep their stored version."`
	Mode             string        `koanf:"mode" doc:"sync loads, then follows changes; snapshot loads once, and again with --full; incremental follows changes from the first run on."`
	Start            time.Time     `koanf:"start" doc:"Copy only rows whose marker is at or after this date or time (UTC unless it has an offset)."`
	Marker           string        `koanf:"marker" doc:"The date-time column that dates a change. Default: sys_updated_on, else sys_created_on; with neither, or with none, every run compares all rows."`
	Columns          []string      `koanf:"columns" doc:"Store only these, dot-walked names too. Default: all, future ones included."`
	Exclude          []string      `koanf:"exclude" doc:"Never store these, and take them out of what is stored. The lists of table_defaults, patterns and entries add up."`
	Mask             []string      `koanf:"mask" doc:"Store a keyed hash in place of these, also in what is stored. The lists add up likewise. Needs SERVICENOW_MASK_KEY."`
	DisplayValues    bool          `koanf:"display_values" doc:"Add <column>_display beside each reference and choice."`
	PageSize         int           `koanf:"page_size" doc:"The most whole rows to ask for at once, 1 to 10000. Pages shrink by themselves when the instance cancels one."`
	SweepEvery       time.Duration `koanf:"sweep_every" doc:"How often every key of a table of over 10,000 rows is compared."`
	CompareEvery     time.Duration `koanf:"compare_every" doc:"The time within which the content of every row is compared."`
	Optional         bool          `koanf:"optional" doc:"Skip the table, and say so, if the account has never been able to read it."`
	Interval         time.Duration `koanf:"interval" doc:"How often watch polls this table, 1s or more. Default: watch.interval."`
	CallbackURL      string        `koanf:"callback_url" doc:"Where to POST a summary of this table alone, besides callback.url."`
	Kafka            Topic         `koanf:"kafka"`

	// ForModel marks a table that nobody listed, and that is copied only for the CMDB model.
	ForModel bool `koanf:"-"`
	// Shared lists the names in Mask and Exclude that come from table_defaults or from a pattern. The table need not have them.
	Shared []string `koanf:"-"`
}

// Databricks reports whether the destination is a catalog, not a local file.
func (c *Config) Databricks() bool { return c.Catalog != "" }

// Error is a fault in the settings or the command line, for which the exit status is 2.
type Error struct{ error }

// Invalid marks an error as the user's to mend. Nil stays nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return Error{err}
}

func (e Error) Unwrap() error { return e.error }
