package simulator

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Server is an instance listening on 127.0.0.1.
type Server struct {
	URL  string
	Port int
	// With Options.TLS, CA is the PEM certificate to trust. The server's own is
	// valid for 127.0.0.1, localhost and sim.localhost.
	CA []byte
	// ClientCert and ClientKey, in PEM, satisfy Options.RequireClientCert.
	ClientCert, ClientKey []byte

	http   *http.Server
	served chan struct{}
}

// Start serves the instance. After Close it can be started again, which with a
// fixed Options.Port stages an outage.
func (s *Instance) Start() (*Server, error) {
	srv := &Server{served: make(chan struct{}), http: &http.Server{
		Handler:           s,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(handshakesMuted{log.Writer()}, "simulator: ", 0),
	}}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: s.Port})
	if err != nil {
		return nil, fmt.Errorf("start the simulated instance: %w", err)
	}
	srv.URL, srv.Port = "http://"+listener.Addr().String(), int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	var accepting net.Listener = listener
	if s.TLS {
		config, err := srv.secure(s.RequireClientCert)
		if err != nil {
			_ = listener.Close()
			return nil, fmt.Errorf("make the simulated instance's certificates: %w", err)
		}
		srv.URL, accepting = "https://"+listener.Addr().String(), tls.NewListener(listener, config)
	}
	go func() {
		defer close(srv.served)
		_ = srv.http.Serve(accepting) // ends with Close
	}()
	return srv, nil
}

// Close frees the port and drops every connection, stalled ones too.
func (srv *Server) Close() {
	_ = srv.http.Close()
	<-srv.served
}

// handshakesMuted lets a hook's panic reach the log, but not the handshakes
// that tests fail on purpose.
type handshakesMuted struct{ io.Writer }

func (m handshakesMuted) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("TLS handshake error")) {
		return len(line), nil
	}
	return m.Writer.Write(line)
}

func (srv *Server) secure(requireClientCert bool) (*tls.Config, error) {
	ca, err := issue("authority", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	if err != nil {
		return nil, err
	}
	server, err := issue("server", &x509.Certificate{
		DNSNames: []string{"localhost", "sim.localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca)
	if err != nil {
		return nil, err
	}
	client, err := issue("client", &x509.Certificate{
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, ca)
	if err != nil {
		return nil, err
	}
	clientKey, err := x509.MarshalPKCS8PrivateKey(client.PrivateKey)
	if err != nil {
		return nil, err
	}
	srv.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})
	srv.ClientCert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: client.Leaf.Raw})
	srv.ClientKey = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: clientKey})

	config := &tls.Config{Certificates: []tls.Certificate{*server}, MinVersion: tls.VersionTLS12}
	if requireClientCert {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(ca.Leaf)
	}
	return config, nil
}

// issue signs a certificate with the authority's key, or with its own if there is none.
func issue(role string, template *x509.Certificate, authority *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.Subject = pkix.Name{CommonName: "Simulated instance " + role}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
