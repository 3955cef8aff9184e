"""An image of a host that has dnf."""

from tests.cluster.site import Site
from tests.platforms import amazon_linux
from tests.support.kubernetes import NEW, OLD


def test_the_programs_come_with_dnf_and_follow_a_new_minor_version(lab, tmp_path):
    lab.replace("w1")
    amazon_linux.convert(lab, "w1")
    # The repository has only Kubernetes, so this stands for the package.
    lab.run("w1", "touch /usr/lib/python3/dist-packages/boto3.py")
    builder = Site(lab, tmp_path, {"w1": {}}, nodename_package_url=amazon_linux.PACKAGE_URL)
    for version in (OLD, NEW):
        builder.play("image", kube_version=version).ok()
        amazon_linux.assert_held_at(builder, "w1", version)
