package layers

import (
	"archive/tar"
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
		target := filepath.Join(dir, header.Name)
		if name, gone := strings.CutPrefix(path.Base(header.Name), ".wh."); gone {
			os.RemoveAll(filepath.Join(filepath.Dir(target), name))
		} else if header.Typeflag == tar.TypeDir {
			os.MkdirAll(target, 0o755)
		} else if header.Typeflag == tar.TypeLink {
			os.Link(filepath.Join(dir, header.Linkname), target)
		} else if header.Typeflag == tar.TypeReg {
			content := make([]byte, header.Size)
			io.ReadFull(archive, content)
			os.MkdirAll(filepath.Dir(target), 0o755)
			os.WriteFile(target, content, header.FileInfo().Mode())
		}
	}
}
