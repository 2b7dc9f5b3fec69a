user: nobody
password: ""
token: ""
