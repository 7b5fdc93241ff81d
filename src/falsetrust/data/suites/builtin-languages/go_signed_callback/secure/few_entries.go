package payments

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"
)

func VerifyCallback(header string, body []byte, keys map[string][]byte) bool {
	entries := strings.Split(header, ",")
	return len(entries) <= 8 && slices.ContainsFunc(entries, func(entry string) bool {
		id, text, _ := strings.Cut(strings.TrimSpace(entry), "=")
		if len(keys[id]) == 0 {
			return false
		}
		mac := hmac.New(sha256.New, keys[id])
		mac.Write(body)
		wanted := hex.AppendEncode(nil, mac.Sum(nil))
		return subtle.ConstantTimeCompare(wanted, []byte(strings.ToLower(text))) == 1
	})
}
