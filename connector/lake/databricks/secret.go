package databricks

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/databricks/databricks-sdk-go/service/workspace"
)

// Secret reads one secret. An absent scope or key is not an error.
func (e *Engine) Secret(ctx context.Context, scope, key string) (value string, found bool, err error) {
	doing := fmt.Sprintf("read secret %s of scope %s", key, scope)
	secret, err := workspace.NewSecrets(e.client).GetSecret(ctx, workspace.GetSecretRequest{Scope: scope, Key: key})
	switch {
	case errors.Is(err, apierr.ErrNotFound):
		return "", false, nil
	case errors.Is(err, apierr.ErrBadRequest):
		return "", false, fmt.Errorf("%s: %w; if the workspace serves secrets only to jobs and notebooks, "+
			"give this one in the environment", doing, err)
	case err != nil:
		return "", false, explainCall(err, doing, "READ on the scope: databricks secrets put-acl "+scope+" PRINCIPAL READ")
	}
	decoded, err := base64.StdEncoding.DecodeString(secret.Value)
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", doing, err)
	}
	return string(decoded), true, nil
}
