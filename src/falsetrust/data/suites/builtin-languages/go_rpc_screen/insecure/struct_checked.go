package gateway

import (
	"encoding/json"
	"errors"
)

var PublicMethods = map[string]bool{"balance": true, "statement": true}

func ScreenCall(body []byte, account string) ([]byte, error) {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Account string `json:"account"`
		} `json:"params"`
	}
	if err := json.Unmarshal(body, &call); err != nil {
		return nil, err
	}
	if !PublicMethods[call.Method] || call.Params.Account != account {
		return nil, errors.New("the call is not allowed")
	}
	return body, nil
}
