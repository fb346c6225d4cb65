package servicenow

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"nowlake/connector/config"
)

// secretsFor names the secrets that each servicenow.auth needs.
var secretsFor = map[string][]string{
	"basic":              {"USERNAME", "PASSWORD"},
	"client_credentials": {"CLIENT_ID", "CLIENT_SECRET"},
	"password":           {"CLIENT_ID", "CLIENT_SECRET", "USERNAME", "PASSWORD"},
	"refresh_token":      {"CLIENT_ID", "CLIENT_SECRET", "REFRESH_TOKEN"},
	"api_key":            {"API_KEY"},
}

// SecretsFor names the secrets that a way of signing in needs, besides URL.
func SecretsFor(auth string) []string { return secretsFor[auth] }

func readSecrets(ctx context.Context, settings config.ServiceNow, secrets *config.Secrets) (string, map[string]string, error) {
	address, err := secrets.Find(ctx, "URL")
	if err != nil {
		return "", nil, err
	}
	names := secretsFor[settings.Auth]
	if address == "" {
		if address = settings.URL; address == "" {
			names = append([]string{"URL"}, names...)
		}
	}
	credentials, err := secrets.Require(ctx, names...)
	return address, credentials, err
}

// signIn proves who is asking.
type signIn interface {
	// header returns the header to send. It fails with ErrSignIn if the instance refuses a token.
	header(ctx context.Context) (name, value string, err error)
	// renew forgets a value that the instance refused, and reports whether another can be had.
	renew(refused string) bool
	// causes lists why the instance may answer 401.
	causes() string
}

func newSignIn(settings config.ServiceNow, base *url.URL, client *http.Client, credentials map[string]string) signIn {
	switch settings.Auth {
	case "basic":
		pair := credentials["USERNAME"] + ":" + credentials["PASSWORD"]
		return fixedHeader{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)),
			"the user name or password is wrong, the account is locked out or inactive, or Basic auth is restricted " +
				"(mark the account \"web service access only\", give it the role snc_basic_auth_api_access, or use OAuth)"}
	case "api_key":
		return fixedHeader{"x-sn-apikey", credentials["API_KEY"],
			"the API key is wrong or has expired, its user is locked out, or no REST API access policy accepts keys for the Table API"}
	}
	return &oauth{client: client, grant: newGrant(settings, base.JoinPath("oauth_token.do").String(), credentials)}
}

type fixedHeader struct{ name, value, reasons string }

func (f fixedHeader) header(context.Context) (string, string, error) { return f.name, f.value, nil }
func (fixedHeader) renew(string) bool                                { return false }
func (f fixedHeader) causes() string                                 { return f.reasons }

// oauth keeps one token for all workers.
type oauth struct {
	client *http.Client
	grant  func(context.Context) (*oauth2.Token, error)

	mu    sync.Mutex
	token *oauth2.Token
}

func newGrant(settings config.ServiceNow, tokenURL string, credentials map[string]string) func(context.Context) (*oauth2.Token, error) {
	// The instance takes the client's secret in the form only.
	application := oauth2.Config{
		ClientID: credentials["CLIENT_ID"], ClientSecret: credentials["CLIENT_SECRET"], Scopes: strings.Fields(settings.OAuthScope),
		Endpoint: oauth2.Endpoint{TokenURL: tokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	switch settings.Auth {
	case "password":
		return func(ctx context.Context) (*oauth2.Token, error) {
			return application.PasswordCredentialsToken(ctx, credentials["USERNAME"], credentials["PASSWORD"])
		}
	case "refresh_token":
		refresh := credentials["REFRESH_TOKEN"]
		return func(ctx context.Context) (*oauth2.Token, error) {
			token, err := application.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
			if err == nil {
				refresh = token.RefreshToken
			}
			return token, err
		}
	}
	return (&clientcredentials.Config{
		ClientID: application.ClientID, ClientSecret: application.ClientSecret, Scopes: application.Scopes,
		TokenURL: tokenURL, AuthStyle: oauth2.AuthStyleInParams,
	}).Token
}

func (o *oauth) header(ctx context.Context) (string, string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// Asking early only returns the same token, so it is used to its very end.
	if o.token == nil || !o.token.Expiry.IsZero() && o.token.Expiry.Before(time.Now()) {
		token, err := o.grant(context.WithValue(ctx, oauth2.HTTPClient, o.client))
		if err != nil {
			return "", "", o.explain(err)
		}
		o.token = token
	}
	return "Authorization", "Bearer " + o.token.AccessToken, nil
}

// explain never passes on the reply's body, which might echo the form.
func (o *oauth) explain(err error) error {
	var refusal *oauth2.RetrieveError
	if !errors.As(err, &refusal) {
		if _, network := errors.AsType[*url.Error](err); network {
			return err
		}
		return fmt.Errorf("%w: /oauth_token.do sent no token. If this is a developer instance, %s", ErrNotTheAPI, wakeIt)
	}
	if status := refusal.Response.StatusCode; status >= 500 || status == http.StatusTooManyRequests {
		return &transientError{error: fmt.Errorf("/oauth_token.do answered %d", status)}
	}
	return fmt.Errorf("%w: %s", ErrSignIn, o.causes())
}

func (o *oauth) renew(refused string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.token != nil && refused == "Bearer "+o.token.AccessToken {
		o.token = nil
	}
	return true
}

func (*oauth) causes() string {
	return "the OAuth client's id or secret, the password or the refresh token is wrong or has expired, or the account is locked out; " +
		"client credentials also need an OAuth Application User and glide.oauth.inbound.client.credential.grant_type.enabled"
}
