#include <stdio.h>
#include <string.h>

/* As a device sends it when it registers. Text that is shorter than its field is padded with NULs. */
struct device {
    char model[8];
    char pairing_code[8];
    char name[16];
    char owner_email[32];
    char room[12];
};

/* Writes the device's label for the public directory as a string into `label`, which has
   `capacity` bytes: "NAME (MODEL) in ROOM", or "NAME (MODEL)" if the room is empty. A label that
   is too long is cut. Returns the length of the string in `label`. */
size_t device_label(const struct device *device, char *label, size_t capacity)
{
}
