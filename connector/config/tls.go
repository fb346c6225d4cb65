package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// LoadTLS reads a section's ca_file, client_cert_file and client_key_file, any of which may be empty.
func LoadTLS(section, caFile, certFile, keyFile string) (*tls.Config, error) {
	security := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("%s.ca_file: %w", section, err)
		}
		if security.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		if !security.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s.ca_file: %s holds no PEM certificate", section, caFile)
		}
	}
	if certFile != "" || keyFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, cmp.Or(keyFile, certFile))
		if err != nil {
			return nil, fmt.Errorf("%s.client_cert_file and client_key_file must name a PEM certificate and its key: %w", section, err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return security, nil
}
