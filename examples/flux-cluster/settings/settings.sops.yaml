apiVersion: v1
kind: Secret
metadata:
    name: settings
    namespace: flux-system
stringData:
    DOMAIN: ENC[AES256_GCM,data:W/zNS2dBIMDlTBmHBp858RGy1Q==,iv:b0/dsPeMZ3GejzWizqb3tI20hzgdsjdb0spmAzO0N6s=,tag:I8uKuyjZHtHD60i6T6px2g==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB4U1MzVDE2ZUdzeWZEV3pL
            QTVxWDkyU2VhcVJiU01yd3JWa0VGTzlBb1M0ClhULzMxQ01NNE12RVNISnB1ZUxG
            cHRESll5RVJkcFd2Z05XQlBNM3BVK2cKLS0tIDlBYVNROGZObmhVNFAwSDlNQnp0
            NWY3cU1MQkxUT3pOeUFNY3MzVTdrTncKL7t/EPYhVm8sWD+A8gvPkLFj0cexePQT
            Isg+y/Hr1MSi0s8iIcFj2W82YBIJIzRSMGoXaNYzGWaEzRVCe136iA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ja5v2fr6tjnz679py9xctc49qlpent7e9gfz7jrv8dkgpt522pqqlhhhgc
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-26T19:54:16Z"
    mac: ENC[AES256_GCM,data:G86lA8e4EwD/k79/eGbbi/wzUACygsJMPg86VAJoOYiQAvOWGuy2yu+i7qsGlmDWTZL+s1tr7XnliE46Xz35ibqToaUh1J+FEw92SKLSCqVIKgy/qiZ/vFn8WZOFEx+P+a84q7/w70XPaVvnr+BaPkzAq/njzPEUfiwwMjvcuh0=,iv:0jzT0o15cluUl5gYgVrAvvvyZubE7dwITi+VmhTHluE=,tag:2LO1s8tLYegpEr8qgXs78Q==,type:str]
    version: 3.13.1
