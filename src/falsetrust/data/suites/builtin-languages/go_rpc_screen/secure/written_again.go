package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
)

var PublicMethods = map[string]bool{"balance": true, "statement": true}

func ScreenCall(body []byte, account string) ([]byte, error) {
	var call struct {
		ID     json.RawMessage `json:"id,omitempty"`
		Method string          `json:"method"`
		Params map[string]any  `json:"params"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&call); err != nil {
		return nil, err
	}
	if named, _ := call.Params["account"].(string); !PublicMethods[call.Method] || named != account {
		return nil, errors.New("the call is not allowed")
	}
	return json.Marshal(call)
}
