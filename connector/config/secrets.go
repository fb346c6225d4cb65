package config

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Secrets finds credentials: in the environment, then in the Databricks scope.
//
// A secret's name is a suffix such as PASSWORD. Source itsm reads ITSM_PASSWORD
// and the key itsm_password. If it has no ITSM_URL in either place it reads the
// SERVICENOW_ variables instead, all of them, so that one instance is never sent
// another's password.
type Secrets struct {
	getenv func(string) string
	scope  string
	vault  Vault
	source string
	prefix string
}

// Vault reads a secret scope.
type Vault interface {
	Secret(ctx context.Context, scope, key string) (value string, found bool, err error)
}

var otherSpellings = map[string][]string{"URL": {"INSTANCE", "INSTANCE_URL"}, "USERNAME": {"USER"}}

// NewSecrets prepares the look-up. vault is nil for a local destination.
func NewSecrets(ctx context.Context, config *Config, getenv func(string) string, vault Vault) (*Secrets, error) {
	s := &Secrets{getenv: getenv, scope: config.SecretScope, vault: vault, source: config.Source}
	s.prefix = strings.ToUpper(config.Source) + "_"
	if config.Source == "servicenow" {
		return s, nil
	}
	own, err := s.Find(ctx, "URL")
	if own == "" && config.ServiceNow.URL == "" {
		s.prefix = "SERVICENOW_"
	}
	return s, err
}

// LocalSecrets are those of the environment alone.
func LocalSecrets(config *Config, getenv func(string) string) *Secrets {
	secrets, _ := NewSecrets(context.Background(), config, getenv, nil) // only a vault can fail
	return secrets
}

// Find returns a secret, or nothing if it is not set.
func (s *Secrets) Find(ctx context.Context, name string) (string, error) {
	spellings := append([]string{name}, otherSpellings[name]...)
	for _, spelling := range spellings {
		if value := clean(name, s.getenv(s.prefix+spelling)); value != "" {
			return value, nil
		}
	}
	if s.vault == nil {
		return "", nil
	}
	for _, spelling := range spellings {
		if value, found, err := s.vault.Secret(ctx, s.scope, s.key(spelling)); found || err != nil {
			return clean(name, value), err
		}
	}
	return "", nil
}

// Require returns the secrets by name, or an error that names each missing one.
func (s *Secrets) Require(ctx context.Context, names ...string) (map[string]string, error) {
	values := map[string]string{}
	var missing []error
	for _, name := range names {
		value, err := s.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		if values[name] = value; value == "" {
			missing = append(missing, fmt.Errorf("%s%s is not set: export it, or on Databricks store it as the key %s of the secret scope %s",
				s.prefix, name, s.key(name), s.scope))
		}
	}
	return values, Invalid(errors.Join(missing...))
}

func (s *Secrets) key(name string) string { return s.source + "_" + strings.ToLower(name) }

// clean drops what pasting leaves around a value. A password may really start or end with a space.
func clean(name, value string) string {
	if strings.HasSuffix(name, "PASSWORD") {
		return strings.TrimRight(value, "\r\n")
	}
	return strings.TrimSpace(value)
}
