#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How long an uploaded WAV file plays, in whole milliseconds, or -1 if that cannot be told.

   The file starts with "RIFF", four bytes that we ignore, and "WAVE". Chunks follow in any order.
   Each has a name of four bytes, a length of four bytes, and that many bytes, with one more of
   padding if the length is odd. Numbers have their low byte first. Two chunks matter:

     "fmt "   2 bytes of format, 2 of channels, 4 of frames a second, 6 that we ignore, and 2 of
              bits in a sample, perhaps with more after them
     "data"   the frames, each of which is one sample for each channel */
int64_t wav_milliseconds(const uint8_t *file, size_t size)
{
}
