package sessions

import (
	"bytes"
	"strings"
)

const (
	TagUser     = 1
	TagRole     = 2
	TagNickname = 3
	TagLabel    = 4
)

func EncodeSession(user, role, nickname string, labels []string) ([]byte, error) {
	var record bytes.Buffer
	put := func(tag byte, value string) {
		value = strings.ToValidUTF8(value[:min(len(value), 60000)], "")
		record.Write([]byte{tag, byte(len(value) >> 8), byte(len(value))})
		record.WriteString(value)
	}
	put(TagUser, user)
	put(TagRole, role)
	put(TagNickname, nickname)
	put(TagLabel, strings.Join(labels, ","))
	return record.Bytes(), nil
}
