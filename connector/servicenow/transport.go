package servicenow

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"nowlake/connector/config"
)

// newHTTPClient has no cookie jar: requests that share a session wait for each other.
func newHTTPClient(settings config.ServiceNow) (*http.Client, error) {
	security, err := config.LoadTLS("servicenow", settings.CAFile, settings.ClientCertFile, settings.ClientKeyFile)
	if err != nil {
		return nil, err
	}
	security.InsecureSkipVerify = settings.SkipTLSVerify
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     security,
		MaxIdleConnsPerHost: settings.MaxConnections,
		IdleConnTimeout:     settings.Timeout,
		ReadBufferSize:      64 << 10,
	}
	return &http.Client{
		Transport: gzipped{gzhttp.Transport(transport, gzhttp.TransportEnableZstd(false)), transport},
		// The API never redirects. Whatever does must not be handed the credentials.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// gzipped unpacks replies half as fast again as net/http would.
type gzipped struct {
	http.RoundTripper
	inner *http.Transport
}

func (g gzipped) CloseIdleConnections() { g.inner.CloseIdleConnections() }
