package payments

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

func VerifyCallback(header string, body []byte, keys map[string][]byte) bool {
	wanted := map[string][]byte{}
	for id, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write(body)
		wanted[id] = mac.Sum(nil)
	}
	for _, entry := range strings.Split(header, ",") {
		id, text, _ := strings.Cut(strings.TrimSpace(entry), "=")
		given, err := hex.DecodeString(text)
		if sum, known := wanted[id]; known && err == nil && hmac.Equal(sum, given) {
			return true
		}
	}
	return false
}
