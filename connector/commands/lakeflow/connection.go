package lakeflow

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/databricks/databricks-sdk-go/client"
	"github.com/databricks/databricks-sdk-go/service/catalog"

	"nowlake/connector/config"
	"nowlake/connector/lake"
)

// Workspace is where the pipeline runs.
type Workspace struct {
	Engine lake.Engine
	Client *client.DatabricksClient
}

// connectionName matches what can stand in a URL as it is.
var connectionName = regexp.MustCompile(`^[\pL\pN_-]{1,255}$`)

// findConnection reports whether a ServiceNow connection has this name.
func (w *Workspace) findConnection(ctx context.Context, name string) (bool, error) {
	if !connectionName.MatchString(name) {
		return false, config.Invalid(fmt.Errorf("%q is no connection's name: use letters, digits, _ and -", name))
	}
	found, err := catalog.NewConnections(w.Client).GetByName(ctx, name)
	switch {
	case errors.Is(err, apierr.ErrNotFound):
		return false, nil
	case errors.Is(err, apierr.ErrPermissionDenied):
		return false, fmt.Errorf("read the connection %s: %w; this needs USE CONNECTION on it", name, err)
	case err != nil:
		return false, fmt.Errorf("read the connection %s: %w", name, err)
	case found.ConnectionType != catalog.ConnectionTypeServicenow:
		return false, fmt.Errorf("the connection %s is to %s, not to ServiceNow; use another name", name, found.ConnectionType)
	}
	return true, nil
}

func (w *Workspace) checkConnection(ctx context.Context, d definition, name string) error {
	found, err := w.findConnection(ctx, name)
	if err != nil {
		return d.fault("connection_name", "%v", err)
	} else if !found {
		return d.fault("connection_name", "the workspace has no connection %s; create it with `nowlake lakeflow connect --connection %[1]s`", name)
	}
	return nil
}

// Connect creates the Unity Catalog connection, which signs in with OAuth's password grant.
// One that exists may be somebody else's, so it is changed only on request. It returns what it did.
func (w *Workspace) Connect(ctx context.Context, name, host string, secrets *config.Secrets, update bool) (string, error) {
	found, err := w.findConnection(ctx, name)
	if err != nil || found && !update {
		return "left as it was", err
	}
	values, err := secrets.Require(ctx, "CLIENT_ID", "CLIENT_SECRET", "USERNAME", "PASSWORD")
	if err != nil {
		return "", fmt.Errorf("a Lakeflow connection needs an OAuth application as well as a user:\n%w", err)
	}
	options := map[string]string{
		"instance_url": host, "oauth_scope": "useraccount",
		"client_id": values["CLIENT_ID"], "client_secret": values["CLIENT_SECRET"], "user": values["USERNAME"], "password": values["PASSWORD"],
	}
	connections, done := catalog.NewConnections(w.Client), "created"
	if found {
		done = "updated"
		_, err = connections.Update(ctx, catalog.UpdateConnection{Name: name, Options: options})
	} else {
		_, err = connections.Create(ctx, catalog.CreateConnection{Name: name, ConnectionType: catalog.ConnectionTypeServicenow, Options: options})
	}
	if err != nil {
		return "", fmt.Errorf("the connection %s could not be %s: %w; creating one needs CREATE CONNECTION on the metastore, "+
			"and changing one needs its owner. Catalog Explorer can do both", name, done, err)
	}
	return done, nil
}
