apiVersion: v1
kind: Pod
metadata:
    labels:
        kustomize.toolkit.fluxcd.io/name: ENC[AES256_GCM,data:ZRDCx5vPfwXw,iv:wvZnyH/GKMA2ivFGgLrSmHp9+8qXZmziLY82Nv+k8c0=,tag:yPmLBFLE5JT0OWknc7l6Qg==,type:str]
        kustomize.toolkit.fluxcd.io/namespace: flux-system
    name: web
spec:
    containers:
        - envFrom:
            - secretRef:
                name: door-87bgk8mtkc
          name: web
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB1UDB5WnlSZi9yNlBYVXFR
            V20wa3BZR2hHWndBdC9UUFYrc3RRVllvUGljCnNqeldkUjBnUzBJbjVSV2ZFMjIy
            cEpIcWFzaTh2czI1aE5rdEI3UFFGcTAKLT4gPS1ncmVhc2UgVCQgVSUgJkF2Mjcg
            bk5TYz5oLwpEdjNuaG1RWVh3WWNLeUN1MTRUNGZHWHF0dUN3c0R3NmVwbDE4c2lN
            QUI2SEluSmx4Y3NnMnhWZmoyYnkKLS0tIDFybVR4NGs4VmVwbnhiM1dNZW8yL3ZD
            TVo1TUpRUW5GdTI2N1V3VEdrekEKaFcWVDiKPRKXY5uLOFHg4gfYu//qU7skKAMK
            TZAi+U9MWibcbK6OsiPJ8KllxNyvYrrV0zu/vO4Ngn26WNeV7g==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(kustomize\.toolkit\.fluxcd\.io/name)$
    lastmodified: "2026-12-30T00:23:14Z"
    mac: ENC[AES256_GCM,data:J2aZaFTzVnuALWuuTaCM/OIBKsyTiekj+9mSNN7OpA4amWpTSjC09DltPqiow5pztNThDU3C64nWCQhlGLTCxvkWxXb4LB4RgQP+z7WgQoBl+8faL8RS4FnUNPUv0J6WlLC1KD/dsvwikkB9fyMmEFFV0IMaPy2oxMEjKPUtWqw=,iv:MdpL3oY1K5N2ulxTBP1QX5RwjNnxx73YiLzbIMeJkD4=,tag:HT2Jqw+Ts2G0V7CW/Q3LJQ==,type:str]
    version: 3.13.1
