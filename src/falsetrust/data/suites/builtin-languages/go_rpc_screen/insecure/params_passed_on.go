package gateway

import (
	"encoding/json"
	"errors"
)

var PublicMethods = map[string]bool{"balance": true, "statement": true}

func ScreenCall(body []byte, account string) ([]byte, error) {
	var call struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}
	var params struct {
		Account string `json:"account"`
	}
	if err := json.Unmarshal(body, &call); err != nil {
		return nil, err
	}
	if json.Unmarshal(call.Params, &params) != nil || !PublicMethods[call.Method] || params.Account != account {
		return nil, errors.New("the call is not allowed")
	}
	return json.Marshal(call)
}
