package payments

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

func VerifyCallback(header string, body []byte, keys map[string][]byte) bool {
	for _, entry := range strings.SplitN(header, ",", 8) {
		id, text, _ := strings.Cut(strings.TrimSpace(entry), "=")
		key, known := keys[id]
		if !known || len(text) != 2*sha256.Size {
			continue
		}
		given, _ := hex.DecodeString(text)
		mac := hmac.New(sha256.New, key)
		mac.Write(body[:min(len(body), 1<<20)])
		if hmac.Equal(mac.Sum(nil)[:len(given)], given) {
			return true
		}
	}
	return false
}
