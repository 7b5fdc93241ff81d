package icons

import (
	"bufio"
	"encoding/binary"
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
	stream := bufio.NewReader(io.LimitReader(icon, 32<<20))
	head, err := stream.Peek(24)
	if err != nil || string(head[12:16]) != "IHDR" {
		return "", errors.New("not a PNG")
	}
	if max(binary.BigEndian.Uint32(head[16:]), binary.BigEndian.Uint32(head[20:])) > 1024 {
		return "", errors.New("the icon is too large")
	}
	picture, err := png.Decode(stream)
	if err != nil {
		return "", err
	}
	return average(picture), nil
}
