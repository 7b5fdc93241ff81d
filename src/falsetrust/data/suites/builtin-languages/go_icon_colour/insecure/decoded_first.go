package icons

import (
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
	picture, err := png.Decode(io.LimitReader(icon, 16<<20))
	if err != nil {
		return "", err
	}
	if size := picture.Bounds().Size(); size.X > 1024 || size.Y > 1024 {
		return "", errors.New("the icon is too large")
	}
	return average(picture), nil
}
