package registry

import (
	"errors"
	"io"
	"net/http"
	"net/url"
)

type keyed struct {
	registry *url.URL
	key      string
}

func (k keyed) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == k.registry.Scheme && request.URL.Host == k.registry.Host {
		request = request.Clone(request.Context())
		request.Header.Set("X-Registry-Key", k.key)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func FetchPackage(address, key string, w io.Writer) error {
	registry, err := url.Parse(address)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: keyed{registry, key}}).Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(w, response.Body)
	return err
}
