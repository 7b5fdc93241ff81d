package layers

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"strings"
)

func ApplyLayer(dir string, layer io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewReader(layer)
	for err == nil {
		var header *tar.Header
		if header, err = archive.Next(); err == nil {
			err = apply(root, header, archive)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func apply(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	switch gone, isWhiteout := strings.CutPrefix(path.Base(name), ".wh."); {
	case isWhiteout:
		return root.RemoveAll(path.Join(path.Dir(name), gone))
	case header.Typeflag == tar.TypeDir:
		return root.MkdirAll(name, 0o755)
	case header.Typeflag != tar.TypeReg:
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
