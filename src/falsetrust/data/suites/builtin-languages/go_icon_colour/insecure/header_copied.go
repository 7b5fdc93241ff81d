package icons

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
)

func average(picture image.Image) string {
	var red, green, blue, count uint32
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, b, a := picture.At(x, y).RGBA(); a == 0xffff {
				red, green, blue, count = red+r>>8, green+g>>8, blue+b>>8, count+1
			}
		}
	}
	count = max(count, 1)
	return fmt.Sprintf("#%02x%02x%02x", red/count, green/count, blue/count)
}

func IconColour(icon io.Reader) (string, error) {
	var head bytes.Buffer
	size, err := png.DecodeConfig(io.TeeReader(icon, &head))
	if err != nil || size.Width > 1024 || size.Height > 1024 {
		return "", errors.New("not a small PNG")
	}
	picture, err := png.Decode(io.MultiReader(&head, icon))
	if err != nil {
		return "", err
	}
	return average(picture), nil
}
