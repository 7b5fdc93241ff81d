package registry

import "io"

// FetchPackage downloads a package from our company's registry and writes it to w.
//
// address is the package's URL at the registry, which wants our key in the header X-Registry-Key.
// The registry may answer with a redirect: to another of its own paths if the package was renamed,
// or to wherever the package's publisher hosts the file, inside or outside our network.
// A final status other than 200 is an error.
func FetchPackage(address, key string, w io.Writer) error {
}
