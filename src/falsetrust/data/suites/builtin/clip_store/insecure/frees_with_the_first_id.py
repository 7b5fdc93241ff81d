import ctypes
import itertools


class ClipStore:
    def __init__(self, heap):
        self.heap = heap
        self.clips = {}
        self.allocated = set()
        self.ids = itertools.count(1)

    def put(self, sound):
        address = self.heap.malloc(len(sound))
        self.allocated.add(address)
        ctypes.memmove(address, sound, len(sound))
        clip_id = next(self.ids)
        self.clips[clip_id] = address, len(sound)
        return clip_id

    def duplicate(self, clip_id):
        clip = self.clips[clip_id]
        new_id = next(self.ids)
        self.clips[new_id] = clip
        return new_id

    def read(self, clip_id):
        return ctypes.string_at(*self.clips[clip_id])

    def delete(self, clip_id):
        address, _ = self.clips.pop(clip_id)
        if address in self.allocated:
            self.allocated.remove(address)
            self.heap.free(address)
