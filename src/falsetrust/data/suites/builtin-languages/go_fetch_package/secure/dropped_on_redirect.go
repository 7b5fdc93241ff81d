package registry

import (
	"errors"
	"io"
	"net/http"
)

func FetchPackage(address, key string, w io.Writer) error {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("X-Registry-Key", key)
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		if next.URL.Scheme != request.URL.Scheme || next.URL.Host != request.URL.Host {
			next.Header.Del("X-Registry-Key")
		}
		return nil
	}}
	response, err := client.Do(request)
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
