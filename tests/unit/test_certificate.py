import base64
import contextlib
import datetime
import hashlib

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host.certificate import common_name, public_key_hash

KEY = ec.derive_private_key(7, ec.SECP256R1())

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def certificate(subject, key=KEY):
    day = datetime.datetime(2020, 1, 1)
    names = x509.Name.from_rfc4514_string("CN=kubernetes"), x509.Name.from_rfc4514_string(subject)
    builder = x509.CertificateBuilder(*names, key.public_key(), 1, day, day)
    return builder.sign(KEY, hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def armour(der):
    return f"-----BEGIN CERTIFICATE-----\n{base64.b64encode(der).decode()}\n-----END CERTIFICATE-----\n"


DER = x509.load_pem_x509_certificate(certificate("CN=a").encode()).public_bytes(Encoding.DER)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("CN=system:node:w.example,O=system:nodes", "system:node:w.example"),
        ("O=a+CN=wörker", "wörker"),
        (f"CN=w,O={'o' * 300}", "w"),
        ("CN=last,CN=first", "last"),
        ("O=system:nodes", ""),
    ],
)
def test_common_name_is_the_subjects(subject, expected):
    assert common_name(certificate(subject)) == expected


def test_the_first_certificate_of_a_bundle_counts():
    key = KEY.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
    assert common_name((key + certificate("CN=a") + certificate("CN=b")).replace("\n", "\r\n")) == "a"


def test_public_key_hash():
    for key in (KEY, rsa.generate_private_key(65537, 2048)):
        info = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        assert public_key_hash(certificate("CN=a", key)) == f"sha256:{hashlib.sha256(info).hexdigest()}"


@pytest.mark.parametrize(
    ("pem", "message"),
    [("", "no PEM"), (armour(DER)[:200], "no PEM"), (armour(b""), "damaged"), (armour(DER[:-1]), "damaged")],
    ids=["empty", "cut text", "empty block", "cut block"],
)
def test_what_is_no_certificate_is_refused(pem, message):
    with pytest.raises(NodenameError, match=message):
        common_name(pem)


@seeded
@given(st.integers(0, 150), st.binary(min_size=1, max_size=3))
def test_damage_raises_no_other_error(at, junk):
    with contextlib.suppress(NodenameError):
        assert isinstance(common_name(armour(DER[:at] + junk + DER[at + len(junk) :])), str)
