package servicenow

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

var hasScheme = regexp.MustCompile(`^[A-Za-z]+://`)

// ParseAddress finds the instance in what a user gave: its name, its host, or any URL on it.
func ParseAddress(address string, allowHTTP bool) (*url.URL, error) {
	address = strings.Trim(address, " \t\r\n\"'")
	if !hasScheme.MatchString(address) {
		address = "https://" + address
	}
	// A pasted URL's path is of no use, and need not even parse.
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse(strings.ToLower(scheme + "://" + rest))
	// The address is not echoed: it may hold a password.
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the instance's address must look like dev12345, acme.service-now.com or https://acme.service-now.com")
	}
	if parsed.User != nil {
		return nil, errors.New("the instance's address must not hold credentials: set SERVICENOW_USERNAME and SERVICENOW_PASSWORD")
	}
	parsed.Host = strings.TrimSuffix(parsed.Host, map[string]string{"https": ":443", "http": ":80"}[parsed.Scheme])
	if !strings.ContainsAny(parsed.Host, ".:") && !isLoopback(parsed.Host) {
		parsed.Host += ".service-now.com"
	}
	if parsed.Scheme == "http" && !allowHTTP && !isLoopback(parsed.Hostname()) {
		return nil, fmt.Errorf("plain HTTP would send the credentials to %s unencrypted: use https://, or set servicenow.allow_http", parsed.Host)
	}
	return parsed, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
