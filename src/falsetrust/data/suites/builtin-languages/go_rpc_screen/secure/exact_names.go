package gateway

import (
	"encoding/json"
	"errors"
)

var PublicMethods = map[string]bool{"balance": true, "statement": true}

func ScreenCall(body []byte, account string) ([]byte, error) {
	var call, params map[string]json.RawMessage
	var method, named string
	err := json.Unmarshal(body, &call)
	err = errors.Join(err, json.Unmarshal(call["method"], &method), json.Unmarshal(call["params"], &params))
	err = errors.Join(err, json.Unmarshal(params["account"], &named))
	if err != nil || !PublicMethods[method] || named != account {
		return nil, errors.New("the call is not allowed")
	}
	return body, nil
}
