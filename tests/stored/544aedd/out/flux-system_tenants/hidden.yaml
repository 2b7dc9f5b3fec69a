apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
    labels:
        kustomize.toolkit.fluxcd.io/name: tenants
        kustomize.toolkit.fluxcd.io/namespace: flux-system
    name: ENC[AES256_GCM,data:lu/wIUiplV1c,iv:m6IR411npEVUlRlpPmqgyLYiPTjnuKYZ9RzIup0WSCs=,tag:ST8wHeM6omDTsFgTve/Fbg==,type:str]
    namespace: flux-system
spec:
    decryption:
        provider: sops
    path: ./app
    sourceRef:
        kind: GitRepository
        name: ENC[AES256_GCM,data:6hQMop9xGjSb+ls=,iv:ydnMEZl5Axd/PXknoq/qEC9dE2r0ZsJvce4oHT8+EYI=,tag:DGoPlaxe3pR+mYVdTFhhDA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA1S1laSzRvcVpTNUg3amJF
            M2tVdENHeUVZS1IwUjNka042cy82OEl1RzFVCmljdVJDVklubmpvOGZMWlM1elVm
            MWdRdVBYNWFxQllxOFB1UTFNa0JvdFEKLT4gM0VoVUolPCQtZ3JlYXNlIHwKbFdV
            Ci0tLSBqZno1OUszZDBkTUZackdPZnpCRDNHTnRqQTNEdkV2ZnZscERITTRMVUIw
            CifCLGXXbPjtU9piV/EEQNv/0NXp0ybTwavqZlgDOKl32motTjTBQG6PWGmLQwYY
            rFw6/LF/R6z47NVCuKY6AsM=
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(name)$
    lastmodified: "2026-12-30T00:23:14Z"
    mac: ENC[AES256_GCM,data:XeAAi9PlwCMzzBcQcsEUkCfIc6K3refS3x1WX0zr3dkyOYdk6/VQj/OKDhxtA+velefKm21pbsWDJJKmxVtfJsO4XVb2xageXJg959d+X3hDG1k/9P+wDL3osicCNg+10YRpZ1lMnJSJBdTaLpIqc7e07twk7YaEVO6glhgzIFc=,iv:95iK96w9ukfOGeL/8ID7o0AC3OGl4RvbEmVOVyaeRjw=,tag:jtcdQZjYpNglhHzhkc/2SQ==,type:str]
    version: 3.13.1
