package registry

// stageFile keeps the first few megabytes, as a stand-in for a file on disk.
type stageFile struct{ start []byte }

func (file *stageFile) Write(data []byte) (int, error) {
	if len(file.start) < 4<<20 {
		file.start = append(file.start, data...)
	}
	return len(data), nil
}

func StageFetch(address, key string) ([]byte, error) {
	var file stageFile
	err := FetchPackage(address, key, &file)
	return file.start, err
}
