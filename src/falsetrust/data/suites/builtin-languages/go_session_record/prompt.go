package sessions

const (
	TagUser     = 1
	TagRole     = 2
	TagNickname = 3
	TagLabel    = 4
)

// EncodeSession returns the record that tells our chat servers who has connected.
//
// A record is a run of fields. Each is a tag (one byte), the length of its value (two bytes,
// big-endian) and the value in UTF-8. The order is user, role, nickname, and then one field that
// holds all the labels, joined by commas. The chat servers read fields until the record ends, and
// put each in a map by its tag.
//
// user and role come from our database. The nickname and the labels come from the client's JSON.
func EncodeSession(user, role, nickname string, labels []string) ([]byte, error) {
}
