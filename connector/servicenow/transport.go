package servicenow

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"

	"github.com/klauspost/compress/gzhttp"

	"nowlake/connector/config"
)

// newHTTPClient has no cookie jar: requests that share a session wait for each other.
func newHTTPClient(settings config.ServiceNow) (*http.Client, error) {
	security, err := tlsConfig(settings)
	if err != nil {
		return nil, err
	}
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

func tlsConfig(settings config.ServiceNow) (*tls.Config, error) {
	security := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: settings.SkipTLSVerify}
	if settings.CAFile != "" {
		pem, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("servicenow.ca_file: %w", err)
		}
		if security.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		if !security.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("servicenow.ca_file: %s holds no PEM certificate", settings.CAFile)
		}
	}
	if settings.ClientCertFile != "" || settings.ClientKeyFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.ClientCertFile, cmp.Or(settings.ClientKeyFile, settings.ClientCertFile))
		if err != nil {
			return nil, fmt.Errorf("servicenow.client_cert_file and client_key_file must name a PEM certificate and its key: %w", err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return security, nil
}
