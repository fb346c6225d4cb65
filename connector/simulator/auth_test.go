package simulator_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
)

func (r *rig) withHeader(name, value string) *rig {
	return r.signedBy(func(req *http.Request) { req.Header.Set(name, value) })
}

func TestBasicAuthAndAPIKey(t *testing.T) {
	r := start(t, simulator.Options{})
	refused := r.signedBy(func(req *http.Request) { req.SetBasicAuth(r.Username, "wrong") }).get(items)
	assert.Equal(t, 401, refused.status)
	assert.Equal(t, `Basic realm="Service-now"`, refused.header.Get("WWW-Authenticate"))
	assert.Equal(t, 401, r.withHeader("Authorization", "Bearer none").get(items).status)
	assert.Equal(t, 401, r.withHeader("x-sn-apikey", "").get(items).status)
	assert.Equal(t, 200, r.withHeader("x-sn-apikey", r.APIKey).get(items).status)
	assert.Equal(t, 3, r.Counters().FailedSignIns)
	assert.Equal(t, 401, start(t, simulator.Options{RestrictBasicAuth: true}).get(items).status)
}

func TestOAuth(t *testing.T) {
	r := start(t, simulator.Options{})
	client := "client_id=" + r.ClientID + "&client_secret=" + r.ClientSecret + "&grant_type="
	grant := func(form string) (token object) {
		got := r.withHeader("Content-Type", "application/x-www-form-urlencoded").do(http.MethodPost, "/oauth_token.do", form)
		require.NoError(t, json.Unmarshal([]byte(got.body), &token))
		return token
	}
	status := func(token object) int {
		return r.withHeader("Authorization", "Bearer "+token["access_token"].(string)).get(items).status
	}

	first := grant(client + "client_credentials")
	assert.EqualValues(t, 1799, first["expires_in"])
	assert.NotContains(t, first, "refresh_token")
	assert.Equal(t, 200, status(first))

	r.Advance(29 * time.Minute)
	second := grant(client + "password&username=" + r.Username + "&password=" + r.Password)
	assert.Equal(t, first["access_token"], second["access_token"])
	assert.EqualValues(t, 59, second["expires_in"])
	r.Advance(time.Minute)
	assert.Equal(t, 401, status(second))

	refresh := client + "refresh_token&refresh_token=" + second["refresh_token"].(string)
	third := grant(refresh)
	assert.Equal(t, 200, status(third))
	assert.Equal(t, 2, r.Counters().TokensIssued)
	r.RevokeAccessToken()
	assert.Equal(t, 401, status(third))
	r.RevokeRefreshToken()
	assert.Equal(t, "access_denied", grant(refresh)["error_description"])
	assert.Equal(t, "access_denied", grant(client + "password&username=" + r.Username)["error_description"])
	assert.Equal(t, 401, r.do(http.MethodPost, "/oauth_token.do?"+client+"client_credentials", "").status)
}

func TestTLS(t *testing.T) {
	r := start(t, simulator.Options{TLS: true, RequireClientCert: true})
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "sim.localhost"}
	require.True(t, config.RootCAs.AppendCertsFromPEM(r.server.CA))
	r.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config.Clone()}}
	_, err := r.try(http.MethodGet, items, "")
	require.Error(t, err)

	certificate, err := tls.X509KeyPair(r.server.ClientCert, r.server.ClientKey)
	require.NoError(t, err)
	config.Certificates = []tls.Certificate{certificate}
	r.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	assert.Equal(t, 200, r.get(items).status)
}
