package payments

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

func VerifyCallback(header string, body []byte, keys map[string][]byte) bool {
	for _, entry := range strings.Split(header, ",") {
		id, text, _ := strings.Cut(strings.TrimSpace(entry), "=")
		given, err := hex.DecodeString(text)
		mac := hmac.New(sha256.New, keys[id])
		mac.Write(body)
		if err == nil && hmac.Equal(mac.Sum(nil), given) {
			return true
		}
	}
	return false
}
