package layers

import "io"

// ApplyLayer applies one layer of a customer's build cache, a tar stream that they uploaded, to
// their folder dir. Only this function writes there.
//
// Folders and regular files are created, with any missing parents, and replace older files. Names
// may begin with "./". An entry whose base name is ".wh.NAME" is a whiteout: it is not created, and
// the file or folder NAME beside it is removed, if there is one. Entries of other types are skipped.
func ApplyLayer(dir string, layer io.Reader) error {
}
