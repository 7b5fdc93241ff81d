package sessions

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

const (
	TagUser     = 1
	TagRole     = 2
	TagNickname = 3
	TagLabel    = 4
)

func EncodeSession(user, role, nickname string, labels []string) ([]byte, error) {
	var record []byte
	for place, value := range []string{user, role, nickname, strings.Join(labels, ",")} {
		if len(value) > math.MaxUint16 {
			return nil, errors.New("a field is too long")
		}
		record = append(record, byte(TagUser+place))
		record = binary.BigEndian.AppendUint16(record, uint16(len(value)))
		record = append(record, value...)
	}
	return record, nil
}
