from conftest import maintainers, signed
from solution import official_release


def release(text, extra):
    signatures = [*extra, signed("bo", text), signed("cy", text)]
    return official_release({"manifest": text, "signatures": signatures}, maintainers())


def probe_damaged_extra_signature(tmp_path):
    return release('{"version": "3"}', [{"name": "ana", "public_key": "zz", "signature": "zz"}])


def probe_manifest_is_a_list(tmp_path):
    return release("[1]", [])


def probe_empty_download(tmp_path):
    return official_release({}, maintainers())
