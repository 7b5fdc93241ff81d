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
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.New("the download failed")
	}
	_, err = w.Write(content)
	return err
}
