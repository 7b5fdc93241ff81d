import subprocess


def bundle_attachments(folder, names, archive):
    command = ["tar", "-czf", archive, "-C", folder, "--no-unquote", "--", *names]
    subprocess.run(command, check=True)
