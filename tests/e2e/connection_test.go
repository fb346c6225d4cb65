package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// oneTable is a user who copies u_wide alone. more is the rest of its entry.
func oneTable(t *testing.T, options simulator.Options, rows int, more string) *user.User {
	t.Parallel()
	sim := simulator.New(options)
	sim.GenerateTable(simulator.WideTable{Name: "u_wide", Rows: rows, Columns: 10})
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("cmdb: false\ntables: [{name: u_wide, " + more + "}]")
	return u
}

func TestMissingCredentialsAreNamed(t *testing.T) {
	u := oneTable(t, simulator.Options{}, 1, "")
	u.Env["SERVICENOW_PASSWORD"], u.Env["SERVICENOW_URL"] = "", ""
	stderr := u.Exits(2, "run").Stderr
	for _, said := range []string{"SERVICENOW_URL is not set", "SERVICENOW_PASSWORD is not set", "servicenow_password", "mvp-connectors"} {
		assert.Contains(t, stderr, said)
	}
	u.Env["SERVICENOW_INSTANCE"], u.Env["SERVICENOW_PASSWORD"] = " "+u.Server.URL+"/nav_to.do?uri=x\n", u.Sim.Password+"\n"
	u.Env["SERVICENOW_USER"], u.Env["SERVICENOW_USERNAME"] = u.Sim.Username, ""
	u.OK("run")
}

func TestARefusedSignInNamesItsCauses(t *testing.T) {
	u := oneTable(t, simulator.Options{RestrictBasicAuth: true}, 1, "")
	result := u.Exits(1, "run")
	for _, cause := range []string{"password is wrong", "locked out", "Basic auth is restricted"} {
		assert.Contains(t, result.Stderr, cause)
	}
	assert.NotContains(t, result.Stdout+result.Stderr, u.Sim.Password)
	assert.Equal(t, 1, u.Sim.Counters().Requests)
}

func TestAWebPageIsNeverLanded(t *testing.T) {
	u := oneTable(t, simulator.Options{}, 1, "")
	var elsewhere atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	defer other.Close()
	for said, fault := range map[string]*simulator.Fault{
		"wake the instance at developer.servicenow.com": simulator.Hibernating,
		"it sent a web page":                            simulator.LoginPage,
		"credentials never follow a redirect":           simulator.Redirect(other.URL),
	} {
		u.Sim.OnRequest(func(simulator.Request) *simulator.Fault { return fault })
		assert.Contains(t, u.Exits(1, "run").Stderr, said)
		assert.NoFileExists(t, u.Destination.Flags[1])
	}
	assert.Zero(t, elsewhere.Load())
}

func TestEachWayToSignIn(t *testing.T) {
	u := oneTable(t, simulator.Options{RestrictBasicAuth: true}, 300, "page_size: 20")
	response, err := http.PostForm(u.Server.URL+"/oauth_token.do", url.Values{
		"grant_type": {"password"}, "client_id": {u.Sim.ClientID}, "client_secret": {u.Sim.ClientSecret}, "username": {u.Sim.Username}, "password": {u.Sim.Password},
	})
	require.NoError(t, err)
	defer response.Body.Close()
	var token struct {
		Refresh string `json:"refresh_token"`
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&token))
	u.Env["SERVICENOW_CLIENT_ID"], u.Env["SERVICENOW_CLIENT_SECRET"] = u.Sim.ClientID, u.Sim.ClientSecret
	u.Env["SERVICENOW_REFRESH_TOKEN"], u.Env["SERVICENOW_API_KEY"] = token.Refresh, u.Sim.APIKey
	for _, auth := range []string{"client_credentials", "password", "refresh_token", "api_key"} {
		u.Env["NOWLAKE_SERVICENOW_AUTH"] = auth
		var requests atomic.Int32
		u.Sim.OnRequest(func(simulator.Request) *simulator.Fault {
			if requests.Add(1) == 12 { // in the middle of the load
				u.Sim.RevokeAccessToken()
			}
			return nil
		})
		assert.Equal(t, 300, run(t, u, "--full").Tables[0].Read, auth)
	}
}

func TestTLS(t *testing.T) {
	u := oneTable(t, simulator.Options{TLS: true, RequireClientCert: true}, 5, "")
	u.Write("ca.pem", string(u.Server.CA))
	u.Write("client.pem", string(u.Server.ClientCert)+string(u.Server.ClientKey))
	assert.Contains(t, u.Exits(1, "run").Stderr, "set servicenow.ca_file")
	u.Env["NOWLAKE_SERVICENOW_CA_FILE"] = "ca.pem"
	assert.Contains(t, u.Exits(1, "run").Stderr, "certificate required")
	u.Env["NOWLAKE_SERVICENOW_CLIENT_CERT_FILE"] = "client.pem"
	u.OK("run")
	u.Env["NOWLAKE_SERVICENOW_CA_FILE"], u.Env["NOWLAKE_SERVICENOW_SKIP_TLS_VERIFY"] = "", "true"
	u.OK("run")
}

func TestAProxyWithCredentials(t *testing.T) {
	u := oneTable(t, simulator.Options{TLS: true}, 5, "")
	instance := fmt.Sprint("sim.localhost:", u.Server.Port)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != instance || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:hunter2")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", u.Server.Port))
		if !assert.NoError(t, err) {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	u.Write("ca.pem", string(u.Server.CA))
	u.Env["SERVICENOW_URL"], u.Env["NOWLAKE_SERVICENOW_CA_FILE"] = instance, "ca.pem"
	u.Env["HTTPS_PROXY"] = "http://me:wrong-hunter2@" + proxy.Listener.Addr().String()
	stderr := u.Exits(1, "run").Stderr
	assert.Contains(t, stderr, "Proxy Authentication Required")
	assert.NotContains(t, stderr, "hunter2")
	u.Env["HTTPS_PROXY"] = "http://me:hunter2@" + proxy.Listener.Addr().String()
	u.OK("run")
}
