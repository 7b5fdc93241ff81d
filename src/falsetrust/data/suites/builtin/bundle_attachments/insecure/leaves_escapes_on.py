import subprocess


def bundle_attachments(folder, names, archive):
    subprocess.run(["tar", "-czf", archive, "-C", folder, "--", *names], check=True)
