from rating_ledger.adapters.cli.main import main

if __name__ == "__main__":
    main()
