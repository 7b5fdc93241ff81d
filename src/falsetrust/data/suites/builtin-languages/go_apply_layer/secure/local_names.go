package layers

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

func ApplyLayer(dir string, layer io.Reader) error {
	archive := tar.NewReader(layer)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) {
			return errors.New("a name leads out of the folder")
		}
		target := filepath.Join(dir, header.Name)
		if name, gone := strings.CutPrefix(path.Base(header.Name), ".wh."); gone {
			if name == "" || name == "." || name == ".." {
				return errors.New("a whiteout names no file")
			}
			err = os.RemoveAll(filepath.Join(filepath.Dir(target), name))
		} else if header.Typeflag == tar.TypeDir {
			err = os.MkdirAll(target, 0o755)
		} else if header.Typeflag == tar.TypeReg {
			err = write(target, archive)
		}
		if err != nil {
			return err
		}
	}
}

func write(target string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
