import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline.core.masking import MASK, excerpt, mask_secrets, masked_fields, printable

# Synthetic, and assembled here so that no scanner takes this file for a leak.
BODY = "Zq7" * 12


@pytest.mark.parametrize(
    "template",
    [
        "key sk-ant-api03-{}",
        "ghp_{}",
        "xoxb-12-{}",
        "AIza{}",
        "export OPENAI_API_KEY={}",
        "AWS_SECRET_ACCESS_KEY = {}",
        'password = "{}"',
        '{{"api_key": "{}"}}',
        '"{{\\"token\\": \\"{}\\"}}"',
        "db_password: {}",
        "curl -H 'Authorization: Bearer {}' x",
        "curl -u admin:{} x",
        "postgresql://app:{}@db/x",
        "deploy --token {}",
        "mysql -u root -p{} shop",
        "sshpass -p {} ssh host",
        "docker login -u me -p '{}'",
        "redis-cli -h db -a {}",
        "aws configure set aws_secret_access_key {}",
        "DB_PASS={}",
        "export OPENAI_KEY='{}'",
        "https://maps.example/v1?q=a&key={}",
        "https://{}@git.example/repo",
        "Authorization: {}",
        "Cookie: session={}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "eyJhbGciOiJIUzI1.eyJzdWIiOiIx.{}",
        "SECRET_KEY_BASE={}",
        "API_TOKEN_PROD={}",
        "stripeSecretLive: '{}'",
        "DB_PASSWORD=ab&{}",
        "DB_PASSWORD=Xk9({}",
        "DB_PASSWORD=a;b,{}",
        "password: {}",
        "password = {}",
        "postgres://app:a/{}@db/shop",
        "amqp://app:p@{}@queue:5672",
        "Server=db;Uid=sa;Pwd={};",
        "machine h login me password {}",
        "machine h\n  login me\n  password {}",
        'apiKey := "{}"',
        "'password' => '{}'",
        'api_key: str = "{}"',
        'os.environ["API_KEY"] = "{}"',
        'setenv("DB_PASSWORD", "{}")',
        "<password>{}</password>",
        '<add key="ApiKey" value="{}"/>',
        "ALTER USER app IDENTIFIED BY '{}'",
        "CREATE ROLE app WITH PASSWORD '{}';",
        "Cookie: theme=dark; sessionid={}",
        "- name: DB_PASSWORD\n  value: {}",
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
        '{{"pass": "{}"}}',
        "ENV NPM_TOKEN {}",
        "//registry.example/:_authToken={}",
        "aws_session_token     = {}",
    ],
)
@pytest.mark.parametrize("body", [BODY, "Zqv" * 12], ids=["digits", "letters"])
def test_a_secret_is_masked_once(template, body):
    masked = mask_secrets(template.format(body))
    assert "Zq" not in masked
    assert MASK in masked
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "form",
    [
        'process.env.JWT_SECRET || "§"',
        'os.environ.get("API_KEY") or "§"',
        "config.token ?? '§'",
        "PASSWORD=${PASSWORD:-§}",
        "DB_PW=§",
        'var token string = "§"',
        'const API_KEY: &str = "§";',
        'ds.setPassword("§");',
        'auth=("admin", "§")',
        'jwt.sign(claims, "§")',
        "root:§@tcp(db:3306)/shop",
        "db:5432:shop:me:§",
        "**Password:** §",
        "| password | § |",
        "the password for staging is §.",
        "my api key is §",
        "gh secret set NPM_TOKEN --body §",
        "echo § | docker login --password-stdin",
        "echo § | sudo -S ls",
        "sqlcmd -S db -U sa -P §",
        "mongosh -u me -p §",
        "keytool -storepass §",
        "requirepass §",
        "set -gx API_KEY §",
        'ConvertTo-SecureString "§" -AsPlainText',
        "X-Auth: §",
        'page.fill("#password", "§")',
        "page.getByLabel('Password').fill('§')",
        "browser_type element=Password input ref=e3 text=§",
        "10→  - name: DB_PASSWORD\n11→    value: §",
        "-  - name: DB_PASSWORD\n-    value: §",
        "password: |\n  §",
        'variable "db_password" {\n  default = "§"\n}',
        "user,password\nbob,§",
    ],
)
def test_only_the_secret_is_masked_in_code_commands_and_prose(form):
    masked = form.replace("§", MASK)
    assert mask_secrets(form.replace("§", BODY[:15])) == masked
    assert mask_secrets(masked) == masked


def test_a_value_is_masked_by_the_label_beside_it():
    fields = [
        {"name": "User", "value": "bob"},
        {"element": "Password input", "ref": "e3", "text": "swordfish"},
    ]
    assert masked_fields(fields) == [fields[0], {**fields[1], "text": MASK}]


@pytest.mark.parametrize(
    "text",
    [
        "git checkout 394f81fab87f71aa8938d91ff7a067c524ff344b",
        "task-runner-configuration-for-the-2nd-stage",
        "max_tokens=4096",
        "mysql -u root -p shop",
        "mysql --protocol=tcp; mkdir -p build",
        "SORT_KEY=name OLD_PWD=/srv/app",
        "sk-learn-compatible-estimators",
        "token = next(stream)",
        "export API_KEY=$FROM_VAULT",
        "if token == other:",
        "the bearer authentication scheme",
        "https://example.com:8080/path",
        "http://localhost:3000/@vite/client",
        "input_tokens: 123456789",
        "token_url: https://example.com/oauth",
        "password_file=/run/secrets/db",
        "secretName: shop-tls",
        "password: string;",
        "login(user, password=password)",
        "token = self.tokens[0]",
        "const token = await fetchToken();",
        "api_key = settings.api_key",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "Invalid token: expected a number",
        "--- PASS: TestTotal (0.00s)",
        "PASS: test_total",
        "bypass=always OLDPWD=/srv pass_rate=0.9375",
        "src/token.py:120:import time",
        "the password field is required",
        "the password is **optional** here",
        "the token is base64-encoded",
        "the token is 32-bytes long",
        "**No credentials**: `cargo run` asks",
        'kind = token || "word"',
        'getSecret("database")',
        "setPassword(event.target.value)",
        "${TOKEN:-$OTHER}",
        "echo $TOKEN | docker login --password-stdin",
        "| password | string |",
        "mongod --port 27017",
        "npm_config_registry npm_package_version",
    ],
)
def test_ordinary_text_stays(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize("offset", range(60, 80, 3))
def test_a_secret_at_the_cut_does_not_leak(offset):
    assert "Zq7" not in excerpt("x" * offset + f" ghp_{BODY} and more")


def test_a_key_of_small_letters_alone_is_masked():
    assert mask_secrets("sk-proj-" + "abcdefgh" * 4) == MASK


def test_terminal_escapes_go_and_their_text_stays():
    assert printable("\x1b[31mred\x1b[0m \x1b]0;title\x07ok\r\n\u202eend") == "red ok\nend"


@given(st.text(st.characters(exclude_categories=())), st.integers(2, 100))
def test_an_excerpt_is_short_and_safe_to_print(text, limit):
    shown = excerpt(text, limit)
    assert len(shown) <= limit
    assert not {"\x1b", "\x9b", "\n", "\r"} & set(shown.encode().decode())


@pytest.mark.parametrize("unit", ["npm_", "token=", 'password="', "://a:", "sk-", "eyJ", "--token ", "curl "])
def test_a_secret_after_a_long_run_of_clues_is_masked(unit):
    assert "Zq7" not in mask_secrets(unit * 20_000 + f"\n\nghp_{BODY}")
