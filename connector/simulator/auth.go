package simulator

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const refreshTokenLife = 100 * 24 * time.Hour

type token struct {
	value   string
	expires time.Time
}

func (t token) accepts(value string, now time.Time) bool {
	return value == t.value && now.Before(t.expires)
}

// renew keeps a token that is still valid.
func (t *token) renew(now time.Time, life time.Duration) (renewed bool) {
	if now.Before(t.expires) {
		return false
	}
	*t = token{rand.Text(), now.Add(life)}
	return true
}

// tokens are the integration account's; the administrator uses Basic auth.
type tokens struct {
	mu              sync.Mutex
	access, refresh token
}

// RevokeAccessToken ends the current access token before its time.
func (s *Instance) RevokeAccessToken() {
	s.tokens.mu.Lock()
	defer s.tokens.mu.Unlock()
	s.tokens.access = token{}
}

// RevokeRefreshToken ends the current refresh token before its time.
func (s *Instance) RevokeRefreshToken() {
	s.tokens.mu.Lock()
	defer s.tokens.mu.Unlock()
	s.tokens.refresh = token{}
}

func (x *exchange) signIn() bool {
	if user, password, ok := x.http.BasicAuth(); ok {
		x.admin = user == x.AdminUsername && password == x.AdminPassword
		return x.admin || user == x.Username && password == x.Password && !x.RestrictBasicAuth
	}
	if bearer, ok := strings.CutPrefix(x.req.Header.Get("Authorization"), "Bearer "); ok {
		x.tokens.mu.Lock()
		defer x.tokens.mu.Unlock()
		return x.tokens.access.accepts(bearer, x.Now())
	}
	return x.req.Header.Get("x-sn-apikey") == x.APIKey
}

func (x *exchange) grantToken() *reply {
	x.tokens.mu.Lock()
	defer x.tokens.mu.Unlock()
	now := x.Now()

	form, err := url.ParseQuery(string(x.req.Body))
	granted := err == nil && x.req.Method == http.MethodPost && x.req.hasContent("application/x-www-form-urlencoded") &&
		form.Get("client_id") == x.ClientID && form.Get("client_secret") == x.ClientSecret
	grant := form.Get("grant_type")
	switch grant {
	case "client_credentials":
	case "password":
		granted = granted && form.Get("username") == x.Username && form.Get("password") == x.Password
	case "refresh_token":
		granted = granted && x.tokens.refresh.accepts(form.Get("refresh_token"), now)
	default:
		granted = false
	}
	if !granted {
		x.counters.failSignIn()
		return jsonReply(http.StatusUnauthorized, object{"error_description": "access_denied", "error": "server_error"})
	}

	if x.tokens.access.renew(now, x.TokenLife) {
		x.counters.issueToken()
	}
	body := object{
		"access_token": x.tokens.access.value, "scope": "useraccount", "token_type": "Bearer",
		// An instance rounds down: a new token of 1,800 s has 1,799 left.
		"expires_in": int((x.tokens.access.expires.Sub(now) - 1) / time.Second),
	}
	if grant != "client_credentials" {
		x.tokens.refresh.renew(now, refreshTokenLife)
		body["refresh_token"] = x.tokens.refresh.value
	}
	return jsonReply(http.StatusOK, body)
}
